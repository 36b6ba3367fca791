from ilpmine.cli.app import main

main()
