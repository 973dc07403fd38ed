export async function runCli(): Promise<number> {
  return 0;
}
