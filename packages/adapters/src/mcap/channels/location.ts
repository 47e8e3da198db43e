/** The fields of a `foxglove.LocationFix`, if this telemetry value has a latitude and a longitude in degrees. */
export function locationIn(value: unknown): object | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const fields = value as Readonly<Record<string, unknown>>;
  const numberAt = (...keys: string[]): number | undefined =>
    keys.map((key) => fields[key]).find((field) => typeof field === "number");
  const [latitude, longitude] = [numberAt("latitude", "lat"), numberAt("longitude", "lon", "lng")];
  if (latitude === undefined || longitude === undefined) return undefined;
  if (Math.abs(latitude) > 90 || Math.abs(longitude) > 180) return undefined;
  const altitude = numberAt("altitude", "alt", "altitudeM", "altitude_m", "altM", "alt_m") ?? 0;
  return { latitude, longitude, altitude, position_covariance: new Array(9).fill(0), position_covariance_type: 0 };
}
