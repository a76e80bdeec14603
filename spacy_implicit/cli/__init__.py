"""The command line: options in, a library call, output. Each command imports its work on use."""
