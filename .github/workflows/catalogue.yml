name: catalogue

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: catalogue

defaults:
  run:
    shell: bash

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          # The build runs other people's code, which has no use for the right to push.
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Refresh
        id: refresh
        run: |
          python manifests/refresh.py --nvidia | tee "$RUNNER_TEMP/changes.txt"
          cat "$RUNNER_TEMP/changes.txt" >>"$GITHUB_STEP_SUMMARY"
          git diff --quiet || echo "changed=true" >>"$GITHUB_OUTPUT"
      - name: Test
        id: test
        if: steps.refresh.outputs.changed
        run: |
          rustup update stable --no-self-update
          cargo test --locked
      # Also after failed tests: a new release may need rows that only a person can add.
      - name: Open a pull request
        if: ${{ !cancelled() && steps.refresh.outputs.changed }}
        env:
          GH_TOKEN: ${{ github.token }}
          TESTS: ${{ steps.test.outcome }}
        run: |
          # A branch for each result, so that nobody's additions to an open request are overwritten.
          branch=catalogue-$(cat manifests/{archives,published}.json | sha256sum | cut -c1-12)
          if [ "$(gh pr list --head "$branch" --state all --json number --jq length)" != 0 ]; then
            exit 0
          fi
          printf '\nResult of cargo test: %s\n' "$TESTS" >>"$RUNNER_TEMP/changes.txt"
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git switch --create "$branch"
          git commit -m "Refresh the catalogue" -m "$(cat "$RUNNER_TEMP/changes.txt")" \
            manifests/archives.json manifests/published.json
          gh auth setup-git
          git push --force origin "$branch"
          gh pr create --base "$GITHUB_REF_NAME" --head "$branch" \
            --title "Refresh the catalogue" --body-file "$RUNNER_TEMP/changes.txt"
