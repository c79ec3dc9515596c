from oddsift_api.cli import main

main(prog_name="oddsift")
