"""What the store offers beyond adding and searching. Each is imported only when used."""
