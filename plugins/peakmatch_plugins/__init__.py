"""The JBrowse 2 and igv.js plugins: ES modules in `static/`, which the service serves at /plugins/."""
