"""Runs script.js on a pandas frame through the Python client, and reads the answers back as a frame."""

import json
import sys
from pathlib import Path

import pandas as pd
from taskyard import Client

run = Client().run(Path("script.js"), pd.read_csv(sys.argv[1]), progress=False)
answers = run.to_pandas()
right = int((answers["result.category"] == answers["truth"]).sum())
print(json.dumps({"status": run.summary()["status"], "result": right}))
