# Submits in one job and waits in the next. A re-run finds the first run's task.
# Set the variables MCPTASK_ARCHIVE (the URL of a Linux release archive) and
# MCPTASK_SERVER (an HTTP server), and the secret MCPTASK_TOKEN.
name: build
on: workflow_dispatch
permissions: {}

env:
  MCPTASK_ARCHIVE: ${{ vars.MCPTASK_ARCHIVE }}
  MCPTASK_SERVER: ${{ vars.MCPTASK_SERVER }}
  MCPTASK_STATE_DIR: .mcptask

jobs:
  submit:
    runs-on: ubuntu-latest
    steps:
      - name: Install mcptask
        run: |
          curl -fsSL "$MCPTASK_ARCHIVE" | tar -xz -C "$RUNNER_TEMP" mcptask
          echo "$RUNNER_TEMP" >>"$GITHUB_PATH"
      # Only the journal is cached: the state folder's tokens/ holds secrets.
      - uses: actions/cache/restore@v4
        with:
          path: .mcptask/journal
          key: mcptask-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: mcptask-${{ github.run_id }}-
      - name: Submit
        env:
          MCPTASK_TOKEN: ${{ secrets.MCPTASK_TOKEN }}
        run: |
          mcptask call --as-task build target=app --key "build-$GITHUB_RUN_ID" >task.json
      # A step that failed may have submitted all the same.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .mcptask/journal
          key: mcptask-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: task
          path: task.json
          overwrite: true

  wait:
    needs: submit
    runs-on: ubuntu-latest
    steps:
      - name: Install mcptask
        run: |
          curl -fsSL "$MCPTASK_ARCHIVE" | tar -xz -C "$RUNNER_TEMP" mcptask
          echo "$RUNNER_TEMP" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          name: task
      - name: Wait
        env:
          MCPTASK_TOKEN: ${{ secrets.MCPTASK_TOKEN }}
        run: |
          mcptask wait - --timeout 5h --jq .data <task.json
