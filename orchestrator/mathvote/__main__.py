from mathvote.cli import main

main(prog_name="mathvote")
