from mathvote.cli import main

main()
