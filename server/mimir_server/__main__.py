from mimir_server.cli import main

main()
