// The JBrowse 2 plugin. JBrowse also installs it in its workers, which have no document and no root model.

import { Client, peakFile } from "./client.js";
import { h, inert, show, styledRoot } from "./dom.js";
import { showPanel } from "./results.js";

const NAME = "Peakmatch";
const WIDGET = "PeakmatchWidget";
const ACCOUNT = "PeakmatchAccount";
const HINT = "Choose “Find similar experiments” in a track's menu.";
const FILE_SLOTS = { BedAdapter: "bedLocation", BedTabixAdapter: "bedGzLocation", BigBedAdapter: "bigBedLocation" };
const CUSTOM_COLUMNS = ["colRef", "colStart", "colEnd", "scoreColumn"];
const NARROW_PEAK = "chrom chromStart chromEnd name score strand signalValue pValue qValue peak".split(" ");

export default class PeakmatchPlugin {
  name = NAME;

  install(pluginManager) {
    const { ConfigurationSchema } = pluginManager.jbrequire("@jbrowse/core/configuration");
    this.configurationSchema = ConfigurationSchema(NAME, {
      server: { type: "string", defaultValue: "", description: "Left out, the server that served the plugin" },
      assemblies: { type: "frozen", defaultValue: {}, description: "peakmatch's names for your assemblies" },
    });
    pluginManager.addWidgetType(() => widgetType(pluginManager));
    pluginManager.addInternetAccountType(() => accountType(pluginManager));
    pluginManager.addToExtensionPoint("Core-extendPluggableElement", (element) => {
      if (element.name === "LinearBasicDisplay") element.stateModel = withMenuItem(pluginManager, element.stateModel);
      return element;
    });
  }

  configure(pluginManager) {
    pluginManager.rootModel?.createEphemeralInternetAccount(`${ACCOUNT}-peakmatch`, {}, "");
  }
}

function setting(pluginManager, slot) {
  const { getConf } = pluginManager.jbrequire("@jbrowse/core/configuration");
  return getConf(pluginManager.rootModel.jbrowse, [NAME, slot]);
}

const clientOf = (pluginManager) => new Client({ server: setting(pluginManager, "server") });

function withMenuItem(pluginManager, stateModel) {
  const { getSession, getContainingTrack, getContainingView } = pluginManager.jbrequire("@jbrowse/core/util");
  return stateModel.views((display) => {
    const items = display.trackMenuItems;
    const onClick = () => {
      const [session, view] = [getSession(display), getContainingView(display)];
      const { trackId } = getContainingTrack(display).configuration;
      const state = { trackId, viewId: view.id, assemblyName: view.assemblyNames[0] };
      const widget = session.addWidget(WIDGET, "peakmatch", state);
      widget.show(searchPanel(pluginManager, session, state));
      session.showWidget(widget);
    };
    return { trackMenuItems: () => [...items(), { label: "Find similar experiments", onClick }] };
  });
}

function widgetType(pluginManager) {
  const { WidgetType } = pluginManager.jbrequire("@jbrowse/core/pluggableElementTypes");
  const { ConfigurationSchema } = pluginManager.jbrequire("@jbrowse/core/configuration");
  const { types } = pluginManager.jbrequire("@jbrowse/mobx-state-tree");
  const { observer } = pluginManager.jbrequire("mobx-react");
  const { createElement, useEffect, useRef } = pluginManager.jbrequire("react");
  const { identifier: id, string } = types;
  // The panel outlives React's element, which goes when the drawer is minimised. It is not saved with the session:
  // opening somebody's session must not send a track anywhere.
  const stateModel = types
    .model(WIDGET, { id, type: types.literal(WIDGET), trackId: string, viewId: string, assemblyName: string })
    .volatile(() => ({ panel: null }))
    .actions((self) => ({ show: (panel) => void (self.panel = panel) }));
  const ReactComponent = observer(({ model }) => {
    const host = useRef(null);
    useEffect(() => void show(host.current, model.panel ?? h("p", {}, HINT)), [model.panel]);
    return createElement("div", { ref: host });
  });
  const configSchema = ConfigurationSchema(WIDGET, {});
  return new WidgetType({ name: WIDGET, heading: "peakmatch", configSchema, stateModel, ReactComponent });
}

function searchPanel(pluginManager, session, { trackId, viewId, assemblyName }) {
  const panel = h("div");
  const root = styledRoot(panel);
  root.classList.add("panel");
  const client = clientOf(pluginManager);
  const genome = setting(pluginManager, "assemblies")[assemblyName] ?? assemblyName;
  const addTrack = async (id) => {
    const track = await client.track(id, genome);
    await checkChromosomeNames(client, genome, await session.assemblyManager.waitForAssembly(assemblyName));
    const config = trackConfig(track, assemblyName);
    const view = session.views.find(({ id }) => id === viewId);
    if (!view) throw new Error("The view of this search has been closed.");
    if (!session.tracks.some(({ trackId }) => trackId === config.trackId)) session.addTrackConf(config);
    view.showTrack(config.trackId);
    return track;
  };
  const subject = subjectOf(pluginManager, session, trackId, assemblyName).then((read) => ({ ...read, genome }));
  showPanel(root, client, subject, addTrack);
  return panel;
}

/** JBrowse would draw an empty track, with no word of why. */
async function checkChromosomeNames(client, genome, assembly) {
  const names = (await client.chromosomeSizes(genome)).match(/^\S+/gm);
  if (!names.some((name) => assembly.isValidRefName(name))) {
    throw new Error(`The assembly ${assembly.name} does not know the name ${names[0]}. Give it refNameAliases.`);
  }
}

function trackConfig({ id, label, note, format, url }, assemblyName) {
  const columnNames = format === "narrowPeak" ? NARROW_PEAK : [];
  const trackId = `peakmatch-${assemblyName}-${encodeURIComponent(id)}`;
  const renderer = { type: "CanvasFeatureRenderer", color1: "#0f766e" };
  return {
    type: "FeatureTrack",
    trackId,
    name: label,
    description: inert(note),
    category: ["peakmatch"],
    assemblyNames: [assemblyName],
    metadata: { peakmatchId: encodeURIComponent(id) },
    adapter: { type: "BedAdapter", columnNames, bedLocation: { locationType: "UriLocation", uri: url } },
    displays: [{ type: "LinearBasicDisplay", displayId: `${trackId}-display`, height: 60, renderer }],
  };
}

async function subjectOf(pluginManager, session, trackId, assemblyName) {
  const { readConfObject } = pluginManager.jbrequire("@jbrowse/core/configuration");
  const { openLocation } = pluginManager.jbrequire("@jbrowse/core/util/io");
  const track = session.views.flatMap((view) => view.tracks ?? []).find(({ configuration }) => configuration.trackId === trackId);
  const [title, adapter, metadata] = ["name", "adapter", "metadata"].map((slot) => readConfObject(track.configuration, slot));
  const name = title || trackId;
  // Asking by id uses the set's real peaks, which the track may not be showing.
  if (metadata?.peakmatchId) return { name, id: decodeURIComponent(metadata.peakmatchId) };
  // The file itself where there is one, so that the answer is the very one that the file gets.
  const location = !CUSTOM_COLUMNS.some((slot) => slot in adapter) && adapter[FILE_SLOTS[adapter.type]];
  if (location) return { name, file: new Blob([await openLocation(location, pluginManager).readFile()]) };
  return { name, file: await allFeatures(session, adapter, assemblyName) };
}

async function allFeatures(session, adapterConfig, assemblyName) {
  const { regions } = await session.assemblyManager.waitForAssembly(assemblyName);
  const sessionId = "peakmatch";
  const features = await session.rpcManager.call(sessionId, "CoreGetFeatures", { sessionId, adapterConfig, regions });
  const peaks = features.map((feature) => {
    const { refName, start, end, signalValue, signal, score } = feature.toJSON();
    return { chrom: refName, start, end, signal: Number(signalValue ?? signal ?? score) };
  });
  return peakFile(peaks);
}

/** JBrowse's way to add a header to a track's requests without writing it into the session. */
function accountType(pluginManager) {
  const elements = pluginManager.jbrequire("@jbrowse/core/pluggableElementTypes");
  const { ConfigurationSchema, ConfigurationReference } = pluginManager.jbrequire("@jbrowse/core/configuration");
  const { types } = pluginManager.jbrequire("@jbrowse/mobx-state-tree");
  const configSchema = ConfigurationSchema(
    ACCOUNT,
    { tokenType: { type: "string", defaultValue: "Bearer" } },
    { baseConfiguration: elements.BaseInternetAccountConfig, explicitlyTyped: true },
  );
  const keyFor = ({ uri }) => {
    const client = clientOf(pluginManager);
    return client.owns(uri) ? client.key : undefined;
  };
  const stateModel = elements.InternetAccount.named(ACCOUNT)
    .props({ type: types.literal(ACCOUNT), configuration: ConfigurationReference(configSchema) })
    .views(() => ({ handlesLocation: (location) => Boolean(keyFor(location)) }))
    .actions(() => ({
      getToken: async (location) =>
        pluginManager.rootModel ? keyFor(location) : location.internetAccountPreAuthorization.authInfo.token,
    }));
  return new elements.InternetAccountType({ name: ACCOUNT, configSchema, stateModel });
}
