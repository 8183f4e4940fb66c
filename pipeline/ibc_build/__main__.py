from ibc_build.cli import app

app(prog_name="ibc-build")
