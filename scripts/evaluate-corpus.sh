#!/usr/bin/env bash
# Score the recipe of the shipped bundle. Usage: scripts/evaluate-corpus.sh SHEET REFERENCE_DIR OUT_DIR [OPTION]...
# The genome files are those of rebuild-bundle.sh, so that each fold chooses its own regions.
set -euo pipefail
sheet=$1 reference=$2 out=$3
shift 3

peakmatch evaluate "$sheet" --out "$out" --seed 0 \
  --chain "$reference/GRCh37_to_GRCh38.chain.gz" \
  --catalogue "$reference/catalogue_merged.hg19.tsv.gz" \
  --gaps "hg19=$reference/hg19.gaps.bed" --gaps "hg38=$reference/hg38.gaps.bed" \
  --exclusion "hg19=$reference/hg19.encode_dac_exclusion.bed" \
  --exclusion "hg38=$reference/hg38.encode_unified_exclusion.bed" \
  "$@"
