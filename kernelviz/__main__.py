from kernelviz.cli import main

main()
