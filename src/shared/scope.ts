/** Whose settings: the user's own, or the project's. */
export const SCOPES = ['user', 'project'] as const;
export type Scope = (typeof SCOPES)[number];
