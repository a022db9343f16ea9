#!/usr/bin/env bash
# Rebuild the shipped bundle. Usage: scripts/rebuild-bundle.sh SHEET REFERENCE_DIR [OUT_DIR]
# docs/model-card.md lists the files that REFERENCE_DIR must hold.
set -euo pipefail
sheet=$1 reference=$2 out=${3:-$(dirname "$0")/../app/peakmatch/data/bundle}

peakmatch train "$sheet" --out "$out" --seed 0 \
  --chain "$reference/GRCh37_to_GRCh38.chain.gz" \
  --catalogue "$reference/catalogue_merged.hg19.tsv.gz" \
  --gaps "hg19=$reference/hg19.gaps.bed" --gaps "hg38=$reference/hg38.gaps.bed" \
  --exclusion "hg19=$reference/hg19.encode_dac_exclusion.bed" \
  --exclusion "hg38=$reference/hg38.encode_unified_exclusion.bed" \
  --ignore regions --ignore tasks --ignore biosample_fold --ignore experiment_fold --ignore copied_from
