# For a project under git: builds every configuration each night, from nothing, runs the leak gate,
# and publishes the results for `databuild --compiledpull`.
# Copy it to .github/workflows/, and set:
#
#   DATABUILD_DEB     variable  the URL of your build of DataBuild's .deb
#   DATABUILD_REMOTE  variable  the farm, as grpcs://HOST:PORT; without it nothing is published
#   DATABUILD_TOKEN   secret    a farm token with the write role
name: Nightly assets

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-assets

jobs:
  build:
    runs-on: ubuntu-latest
    # The .deb depends on Debian 12's libraries.
    container: debian:12
    steps:
      - name: Install DataBuild
        env:
          DEB: ${{ vars.DATABUILD_DEB }}
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git git-lfs
          curl -fsSL "$DEB" -o /tmp/databuild.deb
          apt-get install -y --no-install-recommends /tmp/databuild.deb

      - uses: actions/checkout@v4
        with:
          lfs: true

      - name: Build every configuration
        env:
          REMOTE: ${{ vars.DATABUILD_REMOTE }}
          DATABUILD_TOKEN: ${{ secrets.DATABUILD_TOKEN }}
        run: >
          databuild --compile all --strict --frozen --cache-dir "$RUNNER_TEMP/databuild"
          --targetplatform all --environment all --platform all --region all --locale all
          --junit "$RUNNER_TEMP/report.xml"
          ${REMOTE:+--publish --remote "$REMOTE" --remote-branch "$GITHUB_REF_NAME"}

      - name: Run the leak gate
        run: >
          databuild package audit --assets-only --cache-dir "$RUNNER_TEMP/databuild"
          --targetplatform all --environment future,shipping --platform all --region all --locale all
          --junit "$RUNNER_TEMP/leaks.xml"

      # Pull requests start from the newest of these.
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/databuild
          key: databuild-${{ github.run_id }}-${{ github.run_attempt }}

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: diagnostics
          path: ${{ runner.temp }}/*.xml
