// The server words its sentences once. Where one names an option or a command, a browser has a control instead.

const CONTROLS = {
  "the genome option": "Assembly",
  "the collection option": "Collection",
  "the fdr option": "FDR",
  "the fold change option": "Fold change column",
  "`peakmatch enrich`": "Enrichment",
};
const NAMED = new RegExp(Object.keys(CONTROLS).join("|"), "g");

export const withControls = (text) => text.replace(NAMED, (name) => `“${CONTROLS[name]}”`);

export const refusal = ({ code, message }) => Object.assign(new Error(withControls(message)), { code });
