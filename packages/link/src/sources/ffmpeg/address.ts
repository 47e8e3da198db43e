const ADDRESS = /^([a-z][a-z\d+.-]+):\/\/(?:(.*)@)?([^/?#]*)/is;

/** A URL that may hold a password, and the ways to speak of it that do not. */
export interface Address {
  readonly url: string;
  readonly scheme: string;
  /** Only the scheme, host and port, since cameras also take passwords in the path and the query. */
  readonly name: string;
  /** Makes another program's message about this address safe to show. */
  redact(text: string): string;
}

export function parseAddress(location: string): Address | undefined {
  const match = ADDRESS.exec(location);
  if (!match) return undefined;
  const [, spelledScheme = "", credentials = "", host = ""] = match;
  const scheme = spelledScheme.toLowerCase();
  const url = scheme + location.slice(scheme.length);
  // With one of these before the last @, there is no telling the host from the end of a password.
  const name = `${scheme}://${/[/?#]/.test(credentials) ? "…" : host}`;
  // ffmpeg splits such an address wrongly, and may then quote a piece of the password as a host or a port.
  const secrets = new Set(credentials.slice(credentials.indexOf(":") + 1).split(/[:/?#@\s]/));
  return {
    url,
    scheme,
    name,
    redact: (text) =>
      text
        .replaceAll(url, () => name)
        .replace(/\w+:\/\/\S*[^\s:]|[^\s:'"]+/g, (word) => {
          if (word.includes("://")) return name;
          return secrets.has(word) ? "***" : word;
        }),
  };
}

/** For a mistyped address, which is reported as a missing file. */
export function withoutPassword(location: string): string {
  return location.replace(/:.*@/s, ":***@").replace(/(pass(?:word|wd)?|pwd|token)=.*/is, "$1=***");
}
