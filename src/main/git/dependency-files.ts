/** Lock files and manifests, at any depth: what decides the dependencies that `setup` installs. */
const DEPENDENCY_FILE = new RegExp(
  `(^|/)(${[
    '[^/]*[.-]lock(b|file|\\.json|\\.yaml|\\.toml)?',
    'package\\.json|npm-shrinkwrap\\.json|pnpm-workspace\\.yaml|\\.npmrc|\\.yarnrc(\\.yml)?|deno\\.jsonc?',
    'pyproject\\.toml|setup\\.(py|cfg)|Pipfile|[^/]*(requirements|constraints)[^/]*\\.txt|requirements/[^/]+|environment\\.ya?ml',
    'Cargo\\.toml|go\\.(mod|sum|work)|Gemfile|[^/]*\\.gemspec|composer\\.json|mix\\.exs|pubspec\\.yaml|Package\\.(swift|resolved)',
    'pom\\.xml|[^/]*\\.gradle(\\.kts)?|[^/]*\\.(cs|fs)proj|patches/[^/]+\\.patch|[^/]*\\.prisma|\\.pnpmfile\\.cjs|Podfile',
    '\\.nvmrc|\\.tool-versions|\\.(node|python|ruby)-version',
  ].join('|')})$`,
);

export function isDependencyFile(path: string): boolean {
  return DEPENDENCY_FILE.test(path);
}
