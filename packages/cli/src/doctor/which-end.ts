import { readConfigFile } from "@emberlink/link";
import type { Command } from "commander";

type End = "send" | "recv";

/** The command that these words are for. It is `send` unless something in them is `recv`'s alone. */
export function whichEnd(words: readonly string[], ends: Readonly<Record<End, Command>>): End {
  const parts = words.flatMap((word) => /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const takes = (end: End, flag: string): boolean => ends[end].options.some(({ long }) => long === flag);
  if (parts.some((part) => takes("recv", part) && !takes("send", part))) return "recv";
  const config = parts.includes("--config") ? parts[parts.indexOf("--config") + 1] : undefined;
  try {
    if (config !== undefined) readConfigFile(config, "send");
    return "send";
  } catch (error) {
    return (error as Error).message.includes("is a setting of recv") ? "recv" : "send";
  }
}
