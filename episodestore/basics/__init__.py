"""What every layer shares: checked arguments, times, and conversations on their way in."""
