import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect, type TestContext, test } from "vitest";
import { Launch, needNamespaces, needPrograms } from "../../../../bench/system/launch.js";
import { useBrowser } from "../../../console/src/testing/browser.js";
import { PUBLIC_NAME } from "../../../console/src/testing/launch-browser.js";
import { startCamera } from "../../../console/src/testing/live-console.js";
import { freePort, prepareNginx } from "../../../console/src/testing/nginx.js";
import { click, pictureIs, shows } from "../../../console/src/testing/page-checks.js";
import { eventually, startRobot } from "../../../link/src/testing/ends.js";
import { EMBERLINK, emberlink, type Running, start, workplace } from "../testing/command.js";
import { consoleOf } from "../testing/console-address.js";

const openPage = useBrowser();

const FINGERPRINT = /SHA-256 fingerprint ((?:[\dA-F]{2}:){31}[\dA-F]{2})\n/;
const LAN_ADDRESS = "192.0.2.7";

const run = ([program, ...args]: string[], input = ""): string =>
  execFileSync(program!, args, { input, encoding: "utf8", stdio: "pipe" });
const fingerprintOf = (pem: string): string =>
  run(["openssl", "x509", "-noout", "-fingerprint", "-sha256"], pem).trim().split("=")[1]!;

/** Returns the words that run a command on a host of its own, which has one address beyond loopback. */
async function startHost(context: TestContext): Promise<string[]> {
  needNamespaces(context);
  const network = `ip link set lo up; ip link add lan type veth; ip address add ${LAN_ADDRESS}/24 dev lan`;
  const script = `${network}; ip link set lan up; ip link set veth0 up; echo ready >&2; exec sleep 170`;
  const holder = start(["unshare", "--net", "sh", "-ec", script]);
  await holder.says(/ready/);
  return ["nsenter", "--net", "--target", `${holder.child.pid}`];
}

async function recvWithRobot(...flags: string[]): Promise<{ recv: Running; url: URL; file(name: string): string }> {
  const file = workplace();
  const outputs = [
    "--events",
    file("events"),
    "--state-dir",
    file("state"),
    "--console",
    "0",
    "--console-token-file",
    file("token"),
  ];
  const recv = emberlink("recv", "--listen", "127.0.0.1:0", "--key", file("key"), ...outputs, ...flags);
  const [, address] = await recv.says(/listening on (\S+)\n/);
  startCamera((await startRobot(address!)).sender);
  return { recv, url: new URL(await consoleOf(recv)), file };
}

test("beyond loopback every console is HTTPS with one lasting certificate, which Chromium takes after its warning", async (context) => {
  needPrograms(context, "openssl");
  const [onHost, file] = [await startHost(context), workplace()];
  const command = (...args: string[]) =>
    start([...onHost, "env", "BROWSER=none", `XDG_STATE_HOME=${file("state")}`, ...EMBERLINK, ...args]);
  const recvFlags = ["recv", "--listen", "5600", "--key", file("key"), "--console", "0.0.0.0:8600"];
  const recv = command(...recvFlags, "--record", file("run.mcap"));
  command("send", "127.0.0.1:5600", "--key", file("key"), "--source", "walkthrough");
  const url = new URL(await consoleOf(recv));
  const [, fingerprint] = await recv.says(FINGERPRINT);
  expect(url.origin).toBe(`https://${LAN_ADDRESS}:8600`);
  const address = JSON.parse(readFileSync(file("state/emberlink/console/address.json"), "utf8"));
  expect(address).toMatchObject({ url: `${url.origin}/`, fingerprint });

  writeFileSync(file("served"), run([...onHost, "openssl", "s_client", "-connect", url.host]));
  expect(fingerprintOf(readFileSync(file("served"), "utf8"))).toBe(fingerprint);
  const rules = ["-x509_strict", "-check_ss_sig", "-purpose", "sslserver", "-verify_ip", LAN_ADDRESS];
  expect(run(["openssl", "verify", ...rules, "-CAfile", file("served"), file("served")])).toContain("OK");

  // The browser stays outside the namespace, and reaches it through a Unix socket.
  const port = await freePort();
  const inner = ["socat", "-dd", `UNIX-LISTEN:${file("bridge")},fork`, `TCP:${url.host}`];
  const outer = ["socat", "-dd", `TCP-LISTEN:${port},bind=127.0.0.1,fork`, `UNIX:${file("bridge")}`];
  for (const each of [[...onHost, ...inner], outer])
    await new Launch(context, each as never).printed("stderr", /listening/);
  const page = await openPage(context, "about:blank");
  await expect(page.goto(`http://127.0.0.1:${port}/${url.hash}`)).rejects.toThrow("ERR_CERT_AUTHORITY_INVALID");
  await page.click("#details-button");
  await page.click("#proceed-link");
  await pictureIs(page, "live");
  const [photo] = await Promise.all([page.waitForEvent("download"), click(page, "Take a full-quality photo")]);
  expect(await photo.failure()).toBeNull();
  expect(page.url()).toBe(`https://127.0.0.1:${port}/${url.hash}`);

  recv.child.kill("SIGTERM");
  expect(await recv.exited).toBe(0);
  const others = [["demo"], ["replay", file("run.mcap")]].map((args) =>
    command(...args, "--console", `${LAN_ADDRESS}:0`),
  );
  const plain = command(...recvFlags, "--console-plain-http");
  for (const each of others) {
    await each.says(/console at https:\/\/192/);
    expect(FINGERPRINT.exec(each.log())![1]).toBe(fingerprint);
  }
  await plain.says(/console at http:\/\/192.*not encrypted/s);
  for (const { child } of others) child.kill("SIGTERM");
  expect(await Promise.all(others.map(({ exited }) => exited))).toEqual([0, 0]);
});

test("a user's chain is served under its name, and SIGHUP changes it for a good one only, with the page still connected", async (context) => {
  needPrograms(context, "openssl");
  const pem = workplace();
  const issue = (name: string, issuer: string | undefined, ...extensions: string[]): string => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", pem(`${name}.key`)];
    const signer = issuer ? ["-CA", pem(issuer), "-CAkey", pem(`${issuer}.key`)] : [];
    const added = extensions.flatMap((each) => ["-addext", each]);
    run(["openssl", "req", "-x509", ...key, "-subj", `/CN=${name}`, ...signer, ...added, "-out", pem(name)]);
    return readFileSync(pem(name), "utf8");
  };
  issue("root", undefined);
  const intermediate = issue("intermediate", "root");
  const names = `subjectAltName=DNS:${PUBLIC_NAME}`;
  const [first, second] = ["first", "second"].map((name) =>
    issue(name, "intermediate", names, "basicConstraints=CA:FALSE"),
  );
  writeFileSync(pem("chain"), `\ufeff${first}${intermediate}`.replaceAll("\n", "\r\n"));

  const { recv, url } = await recvWithRobot("--console-cert", pem("chain"), "--console-key", pem("first.key"));
  const verified = ["-CAfile", pem("root"), "-verify_return_error", "-verify_hostname", PUBLIC_NAME];
  const served = () => fingerprintOf(run(["openssl", "s_client", "-connect", url.host, ...verified]));
  expect(served()).toBe(fingerprintOf(first!));
  let sockets = 0;
  const page = await openPage(context, url.href.replace("127.0.0.1", PUBLIC_NAME), {
    ignoreHTTPSErrors: true,
    prepare: async (page) => page.on("websocket", () => sockets++),
  });
  await pictureIs(page, "live");

  writeFileSync(pem("chain"), `${second}${intermediate}`);
  recv.child.kill("SIGHUP");
  await recv.says(/does not belong .* keeps its previous certificate/);
  expect(served()).toBe(fingerprintOf(first!));
  copyFileSync(pem("second.key"), pem("first.key"));
  recv.child.kill("SIGHUP");
  await recv.says(new RegExp(fingerprintOf(second!)));
  expect(served()).toBe(fingerprintOf(second!));
  await page.keyboard.press("Escape");
  await shows(page, ".stop-step", /Stop sent/, /Confirmed by the robot/);
  expect(sockets).toBe(1);
});

test.for<[string, (config: string) => string]>([
  ["the manual's configuration", (config) => config],
  [
    "one that strips the path, hides its last slash and rewrites Host",
    (config) =>
      config
        .replace("location /robots/", "location /robots")
        .replace("8600;", "8600/;")
        .replace(/proxy_set_header Host.*/, ""),
  ],
])(
  "behind nginx with %s, the printed link works, and a sign-in has the browser's address",
  async ([, change], context) => {
    const nginx = await prepareNginx(context);
    const port = await freePort();
    const flags = [
      "--console",
      `${port}`,
      "--console-url",
      nginx.publicUrl.slice(0, -1),
      "--console-proxy",
      "127.0.0.2",
    ];
    const { url, file } = await recvWithRobot(...flags);
    expect(url.href).toContain(`${nginx.publicUrl}#token=`);
    // From an address of its own, the proxy can be told from the browser.
    await nginx.start(port, (config) => `proxy_bind 127.0.0.2; ${change(config)}`);

    const options = { ignoreHTTPSErrors: true, extraHTTPHeaders: { "X-Forwarded-For": "198.51.100.1" } };
    await pictureIs(await openPage(context, url.href, options), "live");
    const page = await openPage(context, url.href.replace("/#", "#"), options);
    await pictureIs(page, "live");
    const [photo] = await Promise.all([page.waitForEvent("download"), click(page, "Take a full-quality photo")]);
    expect([photo.url().startsWith(nginx.publicUrl), await photo.failure()]).toEqual([true, null]);
    await page.goto(`${nginx.publicUrl}embed${url.hash}`);
    await shows(page, "h1", "Only a viewer's link can be embedded");
    await eventually(() => {
      const addresses = readFileSync(file("events"), "utf8").match(/"address":"[^"]*"/g);
      expect(addresses).toEqual(Array(3).fill('"address":"127.0.0.1"'));
    });
  },
);
