from askfacts.cli import main

main()
