"""`python -m function` is the `function-ytt` command."""

from function.cli.main import main

if __name__ == "__main__":
    main()
