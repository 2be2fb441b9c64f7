import os

import cellwise as cw
import pytest
from hypothesis import HealthCheck, settings

os.environ['CELLWISE_CACHE_DIR'] = ''
settings.register_profile(
    'seeded',
    derandomize='CELLWISE_RANDOM_COUNT' not in os.environ,
    max_examples=int(os.environ.get('CELLWISE_RANDOM_COUNT', 25)),
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile('seeded')

DEVICES = (
    os.environ.get('CELLWISE_TEST_DEVICES') or 'reference,cpu,webgpu,gles31,gles30,gles20'
).split(',')


def opened(name):
    """In CI, a missing device is a failure."""
    try:
        return cw.Device(name)
    except cw.DeviceError as error:
        if os.environ.get('CI') == 'true':
            raise
        pytest.skip(str(error))


@pytest.fixture(scope='session', params=DEVICES)
def any_device(request):
    return opened(request.param)


@pytest.fixture(
    scope='session',
    params=[name for name in DEVICES if name in ('cpu', 'cuda', 'webgpu', 'gles31')],
)
def device(request):
    """One that has accumulators and every algorithm."""
    return opened(request.param)
