from depbump.cli.app import main

main()
