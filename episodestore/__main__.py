from episodestore.cli import main

main(prog_name="episode-store")
