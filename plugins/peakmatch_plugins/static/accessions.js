import { h } from "./dom.js";

const UCSC_SEARCH =
  "https://genome.ucsc.edu/cgi-bin/hgTracks?db=hg19&tsCurTab=advancedTab&tsGroup=Any&tsType=Any" +
  "&hgt_tSearch=search&hgt_mdbVar1=dccAccession&hgt_mdbVal1=";

const ARCHIVES = [
  [/^ENCFF\d{3}[A-Z]{3}$/, "https://www.encodeproject.org/files/$&/"],
  [/^ENCSR\d{3}[A-Z]{3}$/, "https://www.encodeproject.org/experiments/$&/"],
  [/^wgEncodeEH\d+$/, `${UCSC_SEARCH}$&`],
  [/^(wgEncodeBroadHistone)\w+$/, "https://hgdownload.soe.ucsc.edu/goldenPath/hg19/encodeDCC/$1/"],
  [/^GS[EM]\d+$/, "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=$&"],
  [/^[SED]R[XRPS]\d+$/, "https://www.ncbi.nlm.nih.gov/sra/$&"],
  [/^SAM[NED]A?\d+$/, "https://www.ncbi.nlm.nih.gov/biosample/$&"],
  [/^E-[A-Z]{4}-\d+$/, "https://www.ebi.ac.uk/biostudies/arrayexpress/studies/$&"],
  [/^TCGA-[A-Z]+$/, "https://portal.gdc.cancer.gov/projects/$&"],
  [/^DS\d{4,5}$/, "https://www.encodeproject.org/search/?searchTerm=$&"],
  [/^(E\d{3}(-[\w.]+)?|Roadmap)$/, "https://egg2.wustl.edu/roadmap/web_portal/meta.html"], // Roadmap has one table for them all.
];

/** A link to the public record, or plain text for an accession of an unknown form. */
function accessionLink(accession) {
  const archive = ARCHIVES.find(([pattern]) => pattern.test(accession));
  if (!archive) return accession;
  return h("a", { href: accession.replace(...archive), target: "_blank", rel: "noreferrer" }, accession);
}

/** Where a set comes from: its accession, or else its project, or else its collection and that one's owner. */
export function source({ accession, labels, collection, owner }) {
  const record = accession || (collection === "reference" && labels.project);
  if (record) return record === "other" ? "the atlas" : accessionLink(record);
  return owner && owner !== "local" ? `${collection} (${owner})` : collection;
}
