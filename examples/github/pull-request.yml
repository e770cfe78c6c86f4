# For a project under git: fails a pull request on an asset's error or warning, on a leak, or on an id
# that databuild.ids lacks, and reports what it does to the packages' sizes. Copy it to
# .github/workflows/ with nightly.yml, whose cache and DATABUILD_DEB it uses.
#
# The report names unreleased content to everyone who can read the repository.
name: Assets

on: pull_request

permissions:
  contents: read

concurrency:
  group: assets-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    # The .deb depends on Debian 12's libraries.
    container: debian:12
    steps:
      - name: Install DataBuild
        env:
          DEB: ${{ vars.DATABUILD_DEB }}
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git git-lfs jq
          curl -fsSL "$DEB" -o /tmp/databuild.deb
          apt-get install -y --no-install-recommends /tmp/databuild.deb

      - uses: actions/checkout@v4
        with:
          path: change
          lfs: true

      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
          lfs: true

      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/databuild
          key: databuild-${{ github.run_id }}
          restore-keys: databuild-

      - name: Build the change
        run: >
          databuild -C change --compile all --strict --frozen --cache-dir "$RUNNER_TEMP/databuild"
          --targetplatform all --environment all --junit "$RUNNER_TEMP/report.xml"

      - name: Run the leak gate
        run: >
          databuild -C change package audit --assets-only --cache-dir "$RUNNER_TEMP/databuild"
          --targetplatform all --environment future,shipping --platform all --region all --locale all
          --junit "$RUNNER_TEMP/leaks.xml"

      - name: Compare sizes with the base
        run: |
          # Status 1 is a failed asset of the base, which this change may be fixing.
          databuild -C base --compile all --cache-dir "$RUNNER_TEMP/databuild" --json >base.json ||
            [ $? -eq 1 ]
          databuild -C change package report --cache-dir "$RUNNER_TEMP/databuild" \
            --since "$(jq -r '.manifests[]' base.json)" --format markdown >>"$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: diagnostics
          path: ${{ runner.temp }}/*.xml
