import json

import pytest

from peakmatch_client import Client
from tests.browser.driving import (
    MARKUP,
    assert_markup_stayed_text,
    choose_files,
    essence,
    expect,
    find_in_igv,
    find_in_jbrowse,
    open_igv,
    open_jbrowse,
    shown,
    type_key,
)
from tests.servers import peakmatch, store

SESSION_OF_JBROWSE = "() => JSON.stringify(state.session)"
PEAKS_ON_CHR2_IN_IGV = """async (id) => {
  const [track] = browser.findTracks(({ config }) => config?.peakmatchId === id);
  return (await track.getFeatures("chr2", 0, 1e9)).length;
}"""


def features(peak_file):
    rows = (line.split("\t") for line in peak_file.read_text().splitlines()[1:])
    return [{"chr": row[0], "start": int(row[1]), "end": int(row[2]), "score": float(row[6])} for row in rows]


def save_to(page, collection):
    page.get_by_label("Collection name").fill(collection)
    page.get_by_role("button", name="Save to collection").click()
    expect(page.locator(".saved .state")).to_have_text(f"Saved to {collection}")


def store_with_markup(account, peak_file):
    receipt = store(account.http, peak_file.read_bytes(), label=f"target={MARKUP}")
    account.http.patch(f"/v1/region-sets/{receipt}", json={"name": MARKUP}).raise_for_status()
    return receipt


def add_track(page, row):
    page.locator(".listing tbody tr").nth(row).get_by_role("button").dblclick()
    return page.locator(".listing .notice")


def test_every_interface_gives_the_same_answer(page, jbrowse_site, server, peak_file):
    expected = essence(server.http.post("/v1/search", content=peak_file.read_bytes()).json())
    assert len(expected["neighbors"]) == 10
    answers = {"CLI": essence(json.loads(peakmatch(server.env, "search", peak_file, "--json").stdout))}
    with Client(server.url) as client:
        answers["SDK"] = essence(client.search(peak_file).model_dump())
    page.goto(server.url)
    choose_files(page, peak_file)
    answers["page"] = shown(page)
    expect(page.locator(".igv-track-label").filter(has_text="model's regions")).to_have_count(5)
    open_igv(page, jbrowse_site, server.url)
    find_in_igv(page)
    answers["igv.js"] = shown(page)
    open_jbrowse(page, jbrowse_site, server.url)
    find_in_jbrowse(page)
    answers["JBrowse"] = shown(page)
    assert answers == dict.fromkeys(answers, expected)


@pytest.mark.parametrize("host", ["igv.js", "JBrowse"])
def test_a_track_without_a_file_is_sent_whole_with_its_signal(request, page, site, account, peak_file, host):
    if host == "igv.js":
        open_igv(page, site, account.url, {"type": "annotation", "features": features(peak_file)})
        page.evaluate("() => browser.search('all')")
        find_in_igv(page)
    else:
        listed = [
            peak | {"refName": peak["chr"], "uniqueId": str(at)}
            for at, peak in enumerate(features(peak_file))
        ]
        adapter = {"type": "FromConfigAdapter", "features": listed}
        open_jbrowse(page, request.getfixturevalue("jbrowse_site"), account.url, adapter)
        find_in_jbrowse(page)
    type_key(page, account.key)
    save_to(page, "lab")
    (saved,) = account.http.get("/v1/region-sets?collection=lab").json()["items"]
    assert (saved["name"], saved["input"]["genome_inferred"]) == ("My peaks", False)
    track = account.http.get(f"/v1/region-sets/{saved['id']}/track.bed").text
    assert track.splitlines()[1:] == peak_file.read_text().splitlines()[1:]


def test_igv_adds_private_neighbours_and_keeps_the_key_out_of_its_session(page, site, account, peak_file):
    stored = store_with_markup(account, peak_file)
    open_igv(page, site, account.url, apiKey=account.key)
    find_in_igv(page)
    expect(add_track(page, 0)).to_contain_text(f"Added {MARKUP}. The file's own peaks")
    page.locator(".igv-track-label").filter(has_text="onerror").click()
    expect(page.locator(".igv-track-label-popover")).to_contain_text("The file's own peaks")
    assert_markup_stayed_text(page)
    expect(add_track(page, 1)).to_contain_text("model's regions")

    session = page.evaluate("() => browser.toJSON()")
    assert sum("peakmatchId" in track for track in session["tracks"]) == 2  # each was double-clicked
    assert stored in json.dumps(session)
    assert account.key not in json.dumps(session)
    page.evaluate("(session) => browser.loadSessionObject(session)", session)
    assert page.evaluate(PEAKS_ON_CHR2_IN_IGV, stored) == peak_file.read_text().count("\nchr2\t")

    find_in_igv(page)  # of the reference, which must be asked about as itself and not as its drawing
    reference = session["tracks"][-1]["peakmatchId"]
    expect(page.locator(".results")).to_contain_text("trained on this reference")
    assert shown(page) == essence(account.http.get(f"/v1/region-sets/{reference}/neighbors").json())


def test_jbrowse_adds_private_neighbours_and_keeps_the_key_out_of_its_session(
    page, jbrowse_site, server, account, peak_file
):
    stored = store_with_markup(account, peak_file)
    open_jbrowse(page, jbrowse_site, server.url, settings={"server": account.url})
    find_in_jbrowse(page)
    type_key(page, account.key)
    with page.expect_response(f"**/{stored}/track.bed?genome=hg19") as fetched:
        expect(add_track(page, 0)).to_contain_text("The file's own peaks")
    assert fetched.value.status == 200
    expect(page.get_by_test_id("tracksContainer").get_by_text("onerror")).to_be_visible()
    assert_markup_stayed_text(page)

    # As in JBrowse Web's workers: a plugin manager with no root model, given a location by the main thread.
    text = page.evaluate(
        """async (uri) => {
          const location = { locationType: "UriLocation", uri };
          const account = state.findAppropriateInternetAccount(location);
          location.internetAccountPreAuthorization = await account.getPreAuthorizationInformation(location);
          const worker = new state.pluginManager.constructor([new Plugin()]);
          worker.createPluggableElements().configure();
          return worker.jbrequire("@jbrowse/core/util/io").openLocation(location, worker).readFile("utf8");
        }""",
        fetched.value.url,
    )
    assert text.splitlines()[1:] == peak_file.read_text().splitlines()[1:]

    session = page.evaluate(SESSION_OF_JBROWSE)
    assert stored in session
    assert account.key not in session
    sent = []
    page.on("request", lambda request: sent.append(request))
    open_jbrowse(
        page, jbrowse_site, server.url, session=json.loads(session), settings={"server": account.url}
    )
    expect(page.get_by_text("in a track's menu")).to_be_visible()
    assert not [request for request in sent if request.method == "POST"]
    find_in_jbrowse(page)
    assert shown(page) == essence(account.http.get(f"/v1/region-sets/{stored}/neighbors").json())
    keyed = {request.url for request in sent if "authorization" in request.headers}
    assert all(url.startswith(f"{account.url}/v1/") for url in keyed)


def test_jbrowse_keeps_its_results_while_the_drawer_is_minimised(page, jbrowse_site, server):
    open_jbrowse(page, jbrowse_site, server.url)
    find_in_jbrowse(page)
    before, sent = shown(page), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    page.evaluate("() => state.session.views[0].hideTrack('mine')")
    page.get_by_test_id("drawer-minimize").click()
    expect(page.locator(".results")).to_have_count(0)
    page.get_by_test_id("drawer-maximize").click()
    assert (shown(page), sent) == (before, [])


def test_a_panel_asks_again_under_another_key(page, site, new_account, account, peak_file):
    stored = store(account.http, peak_file.read_bytes())
    open_igv(page, site, account.url, apiKey=new_account().key)
    find_in_igv(page)
    assert stored not in dict(shown(page)["neighbors"])
    page.get_by_role("button", name="API key").click()
    type_key(page, account.key)
    expect(page.locator(".listing tbody tr").first).to_have_attribute("data-id", stored)


def test_jbrowse_says_why_a_track_would_be_empty(page, jbrowse_site, server):
    settings = {"assemblies": {"ensembl": "hg19"}}
    open_jbrowse(page, jbrowse_site, server.url, genome="ensembl", settings=settings)
    find_in_jbrowse(page)
    expect(add_track(page, 0)).to_contain_text("does not know the name chr1")


def test_the_jbrowse_plugin_loads_in_a_worker(page, site, server):
    page.goto(f"{site.url}/igv.html")
    source = (
        f"import('{server.url}/plugins/jbrowse.js').then((m) => m.default.name, String).then(postMessage)"
    )
    name = page.evaluate(
        """(source) => new Promise((resolve) => {
          new Worker(URL.createObjectURL(new Blob([source]))).onmessage = ({ data }) => resolve(data);
        })""",
        source,
    )
    assert name == "PeakmatchPlugin"


def test_a_track_in_a_browser_of_the_wrong_assembly_is_refused(page, site, server):
    open_igv(page, site, server.url, genome="hg38")
    find_in_igv(page)
    expect(page.locator(".panel").get_by_role("alert")).to_contain_text("hg19")


def test_a_site_that_is_not_listed_learns_why(page, site, server):
    with type(site)(site.folder) as unlisted:
        open_igv(page, unlisted, server.url)
        find_in_igv(page)
        remedy = f"PEAKMATCH_CORS_ORIGINS lists {unlisted.url}"
        expect(page.locator(".panel").get_by_role("alert")).to_contain_text(remedy)
