from reasoning_bench.cli.main import main

main()
