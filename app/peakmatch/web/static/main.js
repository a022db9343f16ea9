import { Client } from "../plugins/client.js";
import { Collections } from "./collections.js";
import { Identify } from "./identify.js";

const client = new Client();
const identify = new Identify(client);
const collections = new Collections(client, document.getElementById("collections-view"), (subject) => {
  location.hash = "identify";
  route();
  identify.add([subject]);
});

const section = () => (location.hash === "#collections" ? "collections" : "identify");

function route() {
  for (const name of ["identify", "collections"]) {
    document.getElementById(`${name}-view`).hidden = name !== section();
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === section() ? "page" : null;
  }
  if (section() === "collections") collections.refresh();
}

addEventListener("hashchange", route);
route();

document.getElementById("key").onclick = async () => {
  // Reloading takes what the earlier key could read off the screen.
  if (await client.changeKey("Change the API key")) location.reload();
};

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  (section() === "identify" ? identify : collections).addFiles([...event.dataTransfer.files]);
});
