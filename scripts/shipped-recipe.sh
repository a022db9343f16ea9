# What the shipped bundle is made from, for `peakmatch train` and `peakmatch evaluate`. Source this file.

# `audited SHEET` writes a copy of the sheet with an `exclude` column beside it, and prints its path.
audited() {
  awk -F "\t" -v OFS="\t" 'NR == FNR { why[$1] = $2; next } { print $0, why[$1] }' \
    "$(dirname "${BASH_SOURCE[0]}")/excluded-references.tsv" "$1" > "${1%.tsv}.audited.tsv"
  echo "${1%.tsv}.audited.tsv"
}

# `genome_options human|mouse REFERENCE_DIR` fills the array `options`.
genome_options() {
  local reference=$2
  case $1 in
    human) options=(
      --chain "$reference/GRCh37_to_GRCh38.chain.gz"
      --catalogue "$reference/catalogue_merged.hg19.tsv.gz"
      --genes "hg19=$reference/genes.hg19.tsv.gz" --genes "hg38=$reference/genes.hg38.tsv.gz"
      --gaps "hg19=$reference/hg19.gaps.bed" --gaps "hg38=$reference/hg38.gaps.bed"
      --exclusion "hg19=$reference/hg19.encode_dac_exclusion.bed"
      --exclusion "hg38=$reference/hg38.encode_unified_exclusion.bed"
    ) ;;
    mouse) options=(
      --chain "$reference/GRCm38_to_NCBIM37.chain.gz"
      --catalogue "$reference/mm10.ensembl_regulatory.bed.gz"
      --genes "mm10=$reference/genes.mm10.tsv.gz" --genes "mm39=$reference/genes.mm39.tsv.gz"
      --gaps "mm10=$reference/mm10.gaps.bed.gz"
      --exclusion "mm9=$reference/mm9.encode_exclusion_v1.bed.gz"
      --exclusion "mm10=$reference/mm10.encode_exclusion_v2.bed.gz"
      --exclusion "mm39=$reference/mm39.excluderanges.bed.gz"
    ) ;;
    *) echo "The species is human or mouse, not '$1'." >&2; return 2 ;;
  esac
}
