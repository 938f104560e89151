from ddmo.cli import main

main()
