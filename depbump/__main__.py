from depbump.cli import main

main()
