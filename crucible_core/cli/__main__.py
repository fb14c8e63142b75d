from crucible_core.cli import main

main()
