"""`ingest` on a folder that the daemon shares out among users."""

from support import eventually


def owners(store):
    return sorted(row["user_id"] for row in store.sql("SELECT user_id FROM sessions"))


def write(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"User: the kelp in {path}\nAssistant: noted\n")
    return path


def test_a_folder_that_a_daemon_watches_keeps_its_users_apart(store, cli, tmp_path):
    (tmp_path / "link.txt").symlink_to(write(tmp_path / "in/users/ann/c.txt"))
    cli.start("watch", tmp_path / "in")
    eventually(lambda: owners(store))
    assert cli.json("ingest", tmp_path / "in", "--dry-run")["turns"]["added"] == 0
    for folder in (tmp_path, tmp_path / "in", tmp_path / "in/users/ann"):
        assert {note.reason for note in store.ingest(folder).skipped} == {
            "it lies in another user's folder"
        }
    assert not store.ingest(tmp_path / "in", user_id="ann").skipped
    assert owners(store) == ["ann"]


def test_a_folder_of_one_user_is_not_copied_to_another(open_store, tmp_path):
    write(tmp_path / "bob/c.txt")
    write(tmp_path / "shared/d.txt")
    folders = [{"path": tmp_path / "bob", "user": "bob"}, tmp_path / "shared"]
    store = open_store(watch={"folders": folders})
    assert store.ingest(tmp_path).files.skipped == 1
    assert owners(store) == ["default"]
