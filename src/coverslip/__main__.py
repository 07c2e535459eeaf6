from coverslip.cli import main

main()
