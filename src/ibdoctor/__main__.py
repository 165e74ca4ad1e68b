from ibdoctor.cli.main import run

run()
