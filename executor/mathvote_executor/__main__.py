from mathvote_executor.cli import main

main(prog_name="mathvote-executor")
