# Copy to .github/workflows/ in a repository that has a regreport.toml and its baselines.
name: Model check
on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install
        run: pip install -r requirements.txt # which pins regreport to a commit of its repository
      - name: Check the models
        run: regreport check --markdown "$GITHUB_STEP_SUMMARY" --junit check.xml --output check.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: model-check
          path: check.*
