from backstory_server.cli.main import main

main()
