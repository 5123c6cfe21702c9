"""`python -m biasvar`, for where pip's commands are not on the path, as is usual on Windows."""

from biasvar.cli import main

main()
