from .survey.cli._main import main

main(prog_name="rampgap")
