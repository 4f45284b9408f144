#!/usr/bin/env bash
# Installs what the browser tests need from npm, then type-checks and lints their scripts. Needs Node.js 20 or later.
set -euo pipefail
cd "$(dirname "$0")"

npm ci --ignore-scripts --no-audit --no-fund
node_modules/.bin/tsc
node_modules/.bin/eslint --max-warnings 0 .
node_modules/.bin/eslint --max-warnings 0 --stdin --stdin-filename report.js <../../templates/report.js
