from tokeneconomizer.cli.main import main

main()
