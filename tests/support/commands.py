from click.testing import CliRunner

from oddsift_api.cli import main


def run(*arguments, settings=None, status=0, **options):
    """Run an `oddsift` command in this process, on the store of these settings if given."""
    if settings:
        url, folder = settings.redis_url, settings.data_dir
        arguments += ("--redis-url", url) if url else ("--data-dir", folder)
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result
