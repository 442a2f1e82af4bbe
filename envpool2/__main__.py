from envpool2._cli import run

run()
