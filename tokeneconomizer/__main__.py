from tokeneconomizer.cli.start import main

main()
