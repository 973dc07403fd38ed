/** The options that every command takes. */
export interface CommonOptions {
  repo?: string;
  json?: boolean;
}
